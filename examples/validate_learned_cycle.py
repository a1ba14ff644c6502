"""Let an agent find a cycle, and check its trace against theory."""

import discovery
import fitting

found = discovery.discover("otto", seed=0)
checked = fitting.validate(found.trace, T_c=300, T_h=1500)
print(checked)
print(f"The agent ran the {checked.cycle} cycle; the trace is {'valid' if checked.valid else 'not valid'}.")
