"""A substance of one's own: hard spheres with a second virial coefficient B."""

import cycles

spheres = cycles.substance("custom", helmholtz="n*R*T*(n*B/V - log(V) - 3/2*log(T))")
print("P =", spheres.pressure)
print("Carnot:", cycles.as_text(cycles.named("carnot", spheres).efficiency))

stirling = cycles.named("stirling", spheres)
print("Stirling:", cycles.as_text(stirling.efficiency))
print(stirling.with_values(n=1, B="20 cm3/mol", T_c=300, T_h=500, V_min="0.2 L", V_max="1 L").value())
