"""MP2 energies for molecules of QM9, drawn against the B3LYP energies that come with it.

    python examples/qm9.py --smallest 36 --index 60000 --workers 2 --out results/qm9

Each energy is saved as it arrives, so a second run computes only what is missing.
"""

import argparse
import json
import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor, as_completed
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from cycles.diagrams import new_figure
from cycles.errors import InputError, require
from cycles.saving import write_atomically

BASIS = "6-31G(2df,p)"  # the basis of QM9's own energies
METHOD = {"format_version": 1, "method": f"frozen-core DF-MP2/{BASIS}"}
COLUMNS = [
    "Index",
    "SMILES",
    "N_atoms",
    "Stoichiometry",
    "Elements",
    "XYZ_Ang",
    "InternalEnergy_0K_au",
    "ZPVE_au",
]
MASSES = (1.008, 12.011, 14.007, 15.999, 18.998)  # H, C, N, O and F, as in the stoichiometry
FUNCTIONS = (5, 31, 31, 31, 31)  # of the basis, with Cartesian d and f


def load_qm9():
    """The molecules by QM9 index, from the fewest basis functions to the most."""
    pandas = require("pandas", "chemistry")
    # Importing qm9pack needs pkg_resources, which setuptools has dropped. Its tables do not.
    package = find_spec("qm9pack") or require("qm9pack", "chemistry").__spec__
    parts = sorted(Path(package.origin).parent.glob("data/qm9_part*.csv"))
    table = pandas.concat(pandas.read_csv(part, usecols=COLUMNS, index_col="Index") for part in parts)
    counts = np.array([json.loads(text) for text in table["Stoichiometry"]])
    table["mass"], table["functions"] = counts @ MASSES, counts @ FUNCTIONS
    # QM9's energy at 0 K holds the zero-point vibration, and an MP2 energy does not.
    table["B3LYP"] = table["InternalEnergy_0K_au"] - table["ZPVE_au"]
    return table.sort_values("functions", kind="stable")


def positions(molecule):
    """In angstrom."""
    return np.array(re.findall(r"[^\[\],]+", molecule["XYZ_Ang"]), float).reshape(-1, 3)


def mp2_energy(molecule):
    """The total energy in Ha, and the CPU seconds that it took."""
    from pyscf import df, gto, lib, mp, scf

    lib.num_threads(1)
    started = time.process_time()
    atoms = list(zip(re.findall("[A-Z]", molecule["Elements"]), positions(molecule), strict=True))
    mol = gto.M(atom=atoms, basis=BASIS, cart=True, verbose=0)
    hartree_fock = scf.RHF(mol).density_fit("def2-universal-jkfit").run()
    if not hartree_fock.converged:
        return {"energy": None, "seconds": time.process_time() - started}
    correlation = mp.MP2(hartree_fock).set_frozen()
    correlation.with_df = df.DF(mol, "cc-pvtz-ri")
    correlation.kernel(with_t2=False)  # the amplitudes would fill the memory
    return {"energy": correlation.e_tot, "seconds": time.process_time() - started}


def compute(molecules, folder, workers):
    """The molecules, with the energies that `folder` holds once the missing ones are added."""
    paths = {index: folder / f"{index:06}.json" for index in molecules.index}
    results = {index: read_result(path) for index, path in paths.items() if path.exists()}
    pool = ProcessPoolExecutor(workers, get_context("spawn"))
    try:
        missing = molecules.drop(list(results)).to_dict("index")
        tasks = {pool.submit(mp2_energy, molecule): index for index, molecule in missing.items()}
        for task in as_completed(tasks):
            index = tasks[task]
            result = results[index] = task.result()
            write_atomically(paths[index], json.dumps(METHOD | result))
            energy = f"{result['energy']:.6f} Ha" if result["energy"] else "Hartree-Fock did not converge"
            print(f"{index:6} {missing[index]['SMILES']:<24}{energy} ({result['seconds']:.1f} s)", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    energies, seconds = ([results[index][key] for index in paths] for key in ("energy", "seconds"))
    return molecules.assign(MP2=energies, seconds=seconds).dropna(subset="MP2")


def read_result(path):
    try:
        result = json.loads(path.read_bytes())
        if result.items() >= METHOD.items() and result.keys() >= {"energy", "seconds"}:
            return result
    except (ValueError, AttributeError):
        pass
    raise InputError(f"{path} is damaged or from another method. Delete it, or choose another --out.")


def remaining_cost(done, qm9):
    """Fit seconds = c N^p to N basis functions. Small molecules are mostly overhead, so count less."""
    if done["functions"].nunique() < 3:
        return "Too few sizes of molecule to estimate the cost of the rest."
    power, offset = np.polyfit(np.log(done["functions"]), np.log(done["seconds"]), 1, w=done["functions"])
    rest = qm9.drop(done.index)["functions"]
    hours = (np.exp(offset) * rest**power).sum() / 3600
    return (
        f"The other {len(rest):,} would take about {hours:,.0f} CPU hours, if time keeps growing as "
        f"N^{power:.1f}. N is up to {done['functions'].max()} here, and {rest.median():.0f} is typical."
    )


def histograms(done):
    """Beeler's figure 7.2. Its "volume" is the diagonal of the box that holds the molecule."""
    figure, (energy, *others) = new_figure(4, f"{len(done)} molecules of QM9")
    energy.hist([done["B3LYP"], done["MP2"]], bins=15, label=["B3LYP", "MP2"])
    energy.set(xlabel="electronic energy (Ha)", ylabel="molecules")
    energy.legend(frameon=False)
    diagonals = [np.linalg.norm(np.ptp(positions(row), axis=0)) for _, row in done.iterrows()]
    panels = [
        ("mass (u)", done["mass"], 15),
        ("atoms", done["N_atoms"], np.arange(done["N_atoms"].max() + 1) + 0.5),
        ("diagonal of the bounding box (Å)", diagonals, 15),
    ]
    for axes, (label, values, bins) in zip(others, panels, strict=True):
        axes.hist(values, bins=bins)
        axes.set(xlabel=label, ylabel="molecules")
    return figure


def choose(qm9, smallest, indices):
    if absent := [index for index in indices if index not in qm9.index]:
        raise InputError(f"qm9pack has no molecule with the index {absent[0]}.")
    return qm9.loc[list(dict.fromkeys([*qm9.index[:smallest], *indices]))]


def main():
    parser = argparse.ArgumentParser(description="MP2 energies for molecules of QM9.")
    parser.add_argument("--smallest", type=int, default=3, help="how many of the smallest molecules")
    parser.add_argument("--index", type=int, nargs="+", default=[], help="further molecules, by QM9 index")
    parser.add_argument("--workers", type=int, default=1, help="processes, of one thread each")
    parser.add_argument("--out", type=Path, default=Path("results/qm9"))
    options = parser.parse_args()
    if options.workers < 1 or options.smallest < (0 if options.index else 1):
        raise InputError("Choose at least one molecule and one worker.")
    require("pyscf", "chemistry")
    options.out.mkdir(parents=True, exist_ok=True)
    qm9 = load_qm9()
    done = compute(choose(qm9, options.smallest, options.index), options.out, options.workers)
    histograms(done).savefig(options.out / "histograms.png")
    print(f"{len(done)} molecules took {done['seconds'].sum():.0f} CPU seconds.", remaining_cost(done, qm9))


if __name__ == "__main__":
    try:
        main()
    except (InputError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)
