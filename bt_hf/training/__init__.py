"""Training: examples, mixing, token batches, the loss, the Seq2SeqTrainer subclass, and checkpoints."""
