"""Working substances: their properties, the models by name, and where they are stable."""

from cycles.substances.fluids import Fluid
from cycles.substances.helmholtz import Substance
from cycles.substances.models import MODELS, parameters_of, substance, substance_from_table, summary_of

__all__ = ["MODELS", "Fluid", "Substance", "parameters_of", "substance", "substance_from_table", "summary_of"]
