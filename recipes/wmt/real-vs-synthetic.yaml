# Not run, and its training settings are untuned. After Edunov et al. 2018:
# 640,000 pairs, plus real pairs, their back-translated targets, or news.
#   accelerate launch --multi_gpu -m bt_hf study real-vs-synthetic recipes/wmt/real-vs-synthetic.yaml
source: en
target: de
output: ../../runs/wmt
forward: scratch
backward: scratch
data:
  monolingual: {de: ../../corpus/news.20*.de.shuffled.deduped.gz}  # from data.statmt.org/news-crawl/de
  bitext: {path: hf://datasets/wmt/wmt14, config: de-en}  # dev is held out of it, so it has the bitext's domain
generate: {method: sampling}
train: {max_steps: 100000, batch_tokens: 25000, learning_rate: 7e-4, dropout: 0.1}
study:
  base: 640000
  amounts: [640000, 1920000, 4500000]  # the last is more than there are, and so means all the other pairs
  other_dev: {path: hf://datasets/wmt/wmt14, config: de-en, split: validation}  # news
