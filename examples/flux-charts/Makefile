.PHONY: vpas check

# In a checkout of your own, the repository is found by itself, and this needs no --mirror.
render = vpagen render clusters/prod --offline --mirror https://git.example.com/fleet=. --only-vpas -o vpas/prod/vpas.yaml

vpas:
	$(render)

check:
	$(render) --check
