from . import synthetic as synthetic
from .fitter import fit as fit
from .reading import read as read
from .results.fit import Fit as Fit
from .results.leg import FittedLeg as FittedLeg
from .validation.verdict import Validation as Validation
from .validation.verdict import validate as validate
