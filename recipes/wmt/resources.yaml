# Not run, and its training settings are untuned. After Edunov et al. 2018:
# beam against sampling and noise, by the size of the bitext.
#   accelerate launch --multi_gpu -m bt_hf study resources recipes/wmt/resources.yaml
source: en
target: de
output: ../../runs/wmt
data:
  monolingual: {de: ../../corpus/news.20*.de.shuffled.deduped.gz}  # from data.statmt.org/news-crawl/de
  bitext: {path: hf://datasets/wmt/wmt14, config: de-en}
  dev: {path: hf://datasets/wmt/wmt14, config: de-en, split: validation}
  test: {newstest2014: {path: hf://datasets/wmt/wmt14, config: de-en, split: test}}
generate: {max_sentences: 24000000}
train: {max_steps: 300000, batch_tokens: 25000, learning_rate: 3e-4}
study:
  sizes: [80000, 640000, 5000000]  # a size larger than the bitext means the whole bitext
