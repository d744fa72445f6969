"""Training phone recognizers: Kaldi's stages, and the tasks of the two kinds."""
