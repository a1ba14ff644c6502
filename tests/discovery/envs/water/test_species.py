import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from discovery.envs.water.species import SPECIES, find_bonds, molecular_fractions
from discovery.envs.water.system import ANGSTROM, ELEMENTS, FIRST, PAIRS, SECOND, empty_system

NAMES = {"O": "O", "H": "H", "OO": "O2", "HH": "H2", "OH": "OH", "OHH": "H2O", "OOH": "HO2", "OOHH": "H2O2"}


def fractions_on_a_line(*angstroms):
    system, x = empty_system(), np.array(angstroms) * ANGSTROM
    system.distances = abs(x[FIRST] - x[SECOND])
    fractions = molecular_fractions(find_bonds(system))
    return {name: share for name, share in zip(SPECIES, fractions, strict=True) if share}


def test_the_two_states_of_the_thesis_figure():
    assert fractions_on_a_line(0, 1.2, 4, 4.75, 8, 10) == {"H": 0.5, "O2": 0.25, "H2": 0.25}
    assert fractions_on_a_line(0, 5, -1, 1, 4, 6) == {"H2O": 1}


@given(st.sets(st.integers(0, PAIRS - 1), max_size=6))
def test_molecules_are_the_connected_components(pairs):
    graph = nx.empty_graph(len(ELEMENTS))
    graph.add_edges_from((FIRST[pair], SECOND[pair]) for pair in pairs)
    formulas = ["".join(ELEMENTS[atom] for atom in sorted(part)) for part in nx.connected_components(graph)]
    names = [NAMES.get(formula, "other") for formula in formulas]
    fractions = molecular_fractions(sum(1 << pair for pair in pairs))
    assert list(fractions) == [names.count(name) / len(names) for name in SPECIES]
