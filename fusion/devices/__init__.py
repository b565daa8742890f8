"""Where the encoder, training and the index run. Only `gpu` brings in torch."""
