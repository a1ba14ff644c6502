"""How an account's HTML looks, in a report and in Jupyter. On a phone a wide table's rows become cards."""

STYLE = """
.account { overflow-wrap: anywhere }
.account h1 { font-size: 1.6rem; line-height: 1.2 }
.account h2 { font-size: 1.15rem; margin: 1.6rem 0 0.5rem; border-bottom: 1px solid #8886 }
.account p { margin: 0.5rem 0 }
.account math { font-family: "Latin Modern Math", "STIX Two Math", "Cambria Math", "DejaVu Math TeX Gyre",
                math; font-size: 1.08em; padding: 0.2em 0 }
.account .number { white-space: nowrap }
.account .step { display: flex; align-items: baseline; gap: 0 1rem; break-inside: avoid }
.account h1 + .step { font-size: 1.25em; font-weight: 600; margin-bottom: 0.4rem }
.account .reason { flex: 0 0 15rem; font-size: 0.85em; opacity: 0.7 }
.account .formulas { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 2rem; min-width: 0 }
.account .formula { min-width: 0; padding: 0.15em 0; overflow: auto hidden }
.account .table { overflow: auto hidden; margin: 0.5rem 0 }
.account table { border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: normal }
.account th, .account td { padding: 0.2rem 0.6rem; border-bottom: 1px solid #8884; text-align: left }
.account th { vertical-align: bottom }
@media screen and (max-width: 52rem) {
  .account { font-size: 0.9em }
  .account .step { flex-direction: column; align-items: stretch }
  .account .reason { flex: none; margin-top: 0.4rem }
  .account table { font-size: 0.8em }
  .account th, .account td { padding: 0.2rem }
  .account .wide table { font-size: 1em }
  .account .wide td { padding-right: 0.8rem }
  .account .wide table, .account .wide tbody { display: block }
  .account .wide tr { display: flex; flex-wrap: wrap; align-items: baseline; border-bottom: 1px solid #8886 }
  .account .wide tr:first-child { display: none }
  .account .wide td { border: none; min-width: 0; overflow-wrap: anywhere }
  .account .wide td::before { content: attr(data-heading); display: block; font-size: 0.8em; opacity: 0.7 }
}
"""
