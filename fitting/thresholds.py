"""Every number on which a decision of the fitter turns, with its reason. A price is in chi-square."""

# Noise
EXACT = 1e-6  # Of a column's range, the least noise. Running sums of squares cannot resolve much less.
CLEAN = 1e-4  # Less noise than this comes from a computer, and averaging would only blur the path.
NOISY = 0.01  # Of the range. With more, the names of the legs are themselves a source of error.
MOST_NOISE = 0.05  # Of the range. With more, no leg can be named.
SIGNIFICANT = 5.0  # Standard deviations. Chance reaches them once in two million times.
SUSPECT = 4.0  # Enough for one planned test, such as that for a leak, as against one on every sample.
LEAP = 3.0  # A step this many times its neighbours is no change of pace.
LONGEST_GLITCH = 4  # Samples. More in a row may be a leg.
SHORTEST_REST = 8  # Samples. Fewer may be a dead centre.
RESTART = 0.1  # Of the range of V. A smaller leap is a few lost rows.

# Loops, in shares of the ranges of ln V and ln P
SHORTFALL = 1.5  # Steps. A loop whose first sample is not repeated stops one step short.
GAP = 0.03  # How well a lone measured loop closes.
DRIFT = 0.15  # How far a real engine's loop moves from one lap to the next, as it warms up.
MOST_REVOLUTIONS = 4  # In one loop. A four-stroke engine has two.

UNLIKE = 0.2  # Loops whose work differs by more than this share are not repeats of one loop.
ON_PACE = 0.15  # The share by which a step may differ from the one before it, on a clock.

# Sparse loops
SPARSE_LOOP = 20  # Samples. With fewer, one of four legs may be as short as a glitch.
LOCKED = 0.8  # Of a step. Pooled loops that leave so wide a gap were all sampled at the same places.
DETOUR = 0.2  # The share by which their path may be longer than any one's, which cuts its corners.

# The cost of an explanation
PARAMETER = 13.0  # The least price of a fitted number. Chance repays it 3 times in 10,000.
LEG = 8.0  # For the choice of a process, and of the sample on which it starts.
LOOP = -PARAMETER  # In place of LEG. Legs that look like one smooth loop do so by a coincidence.
LIKELY = 2.0  # What is more likely than not, as the memory of a noise must be to widen an error bar.
RANK = 0.3  # For each place down the list of processes, so that of two equal fits the first is taken.
NOISE_STEP = 6.0  # Between the variances that are tried. An explanation holds over about that range.
USUAL_GAMMAS = (7 / 5, 5 / 3)  # Any other costs more than an exponent, or every polytrope were an adiabat.
SHARP = 1.0  # Radians. No series turns so far at one place for less than a corner costs.
BEYOND_CHANCE = 170.0  # Times the noise. A step so long fits a law by chance about once in a hundred.
TOLERANCE = 0.005  # Of the range: how closely a real machine's leg is taken to follow a textbook curve.
FRAGMENTS = 3  # Pieces to a leg, from which on that tolerance is used.
LARGEST_VIRIAL = 1e-3  # m^3/mol. No gas has more, but a dead volume can look like it.
FLAT = 0.08  # |d ln P/d ln V| of a fluid that condenses. Air in a real sample tilts the plateau a little.
LIQUID = 10.0  # |d ln P/d ln V| of an isotherm or an adiabat that no vapour reaches.
CONSTANT_T = 0.02  # The range of ln T along what a laboratory calls an isotherm.

# Work and memory
MOST_POINTS = 400  # A noisy path is averaged down to these.
MOST_LEGS = 500
MOST_RUNS = 20  # Or unlike loops, that are each fitted.
