# Not run, and its training settings are untuned. After Edunov et al. 2018: each method on WMT English-German.
# It needs many GPUs for days.
#   accelerate launch --multi_gpu -m bt_hf study methods recipes/wmt/methods.yaml
source: en
target: de
output: ../../runs/wmt  # shared with the other two studies
forward: scratch
backward: scratch
data:
  monolingual: {de: ../../corpus/news.20*.de.shuffled.deduped.gz}  # from data.statmt.org/news-crawl/de
  bitext: {path: hf://datasets/wmt/wmt14, config: de-en}
  dev: {path: hf://datasets/wmt/wmt14, config: de-en, split: validation}
  test: {newstest2014: {path: hf://datasets/wmt/wmt14, config: de-en, split: test}}
generate: {max_sentences: 24000000}
scratch: {size: big}
train: {max_steps: 300000, batch_tokens: 25000, learning_rate: 3e-4}
