.PHONY: vpas check

# In a checkout of your own, the repository is found by itself, and this needs no --mirror.
render = vpagen render apps --offline --mirror https://git.example.com/fleet=. --only-vpas -o vpas/vpas.yaml

vpas:
	$(render)

check:
	$(render) --check
