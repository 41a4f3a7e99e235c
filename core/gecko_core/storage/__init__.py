"""Where models and pictures are kept: a folder or an S3 bucket, and the zoo inside it."""
