"""Where the encoder, training and the index run. Only `record` does without torch."""
