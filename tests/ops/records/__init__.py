from . import along_axes, elementwise, layers, movement, plumbing, sampling, views, windows

OPS = [op for family in (along_axes, elementwise, layers, movement, plumbing, views, windows) for op in family.OPS]
DRAWS = sampling.DRAWS
