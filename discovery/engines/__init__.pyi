from .catalogue import ENGINES as ENGINES
from .catalogue import Described as Described
from .catalogue import engine as engine
from .loops import Loop as Loop
from .model import Engine as Engine
from .moves import MOVES as MOVES
from .replaying import replay as replay
