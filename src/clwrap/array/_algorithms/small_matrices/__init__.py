"""Factorisations of stacks of small matrices, each whole in one work item or one team of them."""
