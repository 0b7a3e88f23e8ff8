# For a pair that no pretrained model covers: train both directions on the bitext, then let them teach each other.
source: en
target: fo
output: ../runs/en-fo
forward: scratch
backward: scratch
data:
  monolingual: {fo: ../corpus/mono.fo.gz, en: ../corpus/mono.en.gz}
  bitext: ../corpus/bitext
  dev: ../corpus/dev
  test: {news: ../corpus/test}
rounds: 2
control: true
