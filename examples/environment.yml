# What scripts/test-examples runs the examples with.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - postgresql=18
  - pgvector=0.8
  - nodejs=22
  - python=3.12
  - psycopg=3.3
  - mypy=1.20
  - ruff=0.16
