"""The speed and memory of training, reading and start-up."""
