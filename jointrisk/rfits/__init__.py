"""Fits of the R packages JM, JMbayes2 and rstanarm.

R knows formulas and where each package keeps its parameters: the scripts in `r/` describe a fit
and ask the package for its own hazards and predictions. Python knows model files: it writes one
from the description and holds it to the package's answers.
"""
