from .agents.policies import load_policy as load_policy
from .discovering import Discovery as Discovery
from .discovering import discover as discover
from .engines import Engine as Engine
from .engines import Loop as Loop
from .engines import engine as engine
from .optima import Optimum as Optimum
from .optima import optimum as optimum
from .optima import state_graph as state_graph
from .optima import verify as verify
from .orbits import Orbit as Orbit
from .recording import record as record
from .replaying import replay as replay
from .training import Training as Training
from .training import train as train

ENGINE_IDS: dict[str, str]
