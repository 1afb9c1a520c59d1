"""What the columns of an uploaded table are for, in training and in prediction."""
