"""Training and evaluating the tabletop agent on a sentence tutor's course."""
