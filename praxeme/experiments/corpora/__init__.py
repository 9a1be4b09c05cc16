"""Training and evaluating the sentence learner on a corpus file."""
