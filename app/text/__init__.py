"""Text normalization, segmentation and hashing, shared by training and serving."""
