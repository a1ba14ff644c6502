"""An agent that maps an engine by trying its moves, and plans the best loop on that map."""
