# `make demo`: teach flan-t5-small the language of cooking recipes, German to English.
source: de
target: en
output: ../runs/demo
forward: google/flan-t5-small
backward: google-t5/t5-small
data:
  monolingual: {en: demo/mono.en}
  bitext: demo/bitext
  dev: demo/dev
  test: {cooking: demo/test}
control: true
train:
  # Both keep the demo short. By default the model trains for longer, and also keeps what it knew of other text.
  max_steps: 75
  specialist: true
