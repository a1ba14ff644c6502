from .agents.policies import load_policy as load_policy
from .discovering import Discovery as Discovery
from .discovering import discover as discover
from .engines import Engine as Engine
from .engines import Loop as Loop
from .engines import engine as engine
from .engines import replay as replay
from .optima import Optimum as Optimum
from .optima import optimum as optimum
from .optima import state_graph as state_graph
from .optima import verify as verify
from .training import Training as Training
from .training import train as train

ENGINE_IDS: dict[str, str]
