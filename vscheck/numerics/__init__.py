"""Linear classification through the Gram matrix alone: sampling, descent and its limit.

Import from the modules themselves (`gram`, `descent`, `svm`, `flow`), so that each pays only for
the libraries it uses.
"""
