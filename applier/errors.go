package applier

// Guard names a reason to refuse a whole run.
type Guard string

// The guards.
const (
	// GuardEmpty refuses an input with no objects, and a plan that empties the inventory. See Options.AllowEmpty.
	GuardEmpty Guard = "empty"
	// GuardMassPrune refuses to prune most of an inventory. See Options.AllowMassPrune and Options.MaxPrune.
	GuardMassPrune Guard = "mass-prune"
	// GuardUnrendered refuses an input in which a workload opts in but has no VPA,
	// or that has a VPA which vpagen cannot have rendered.
	GuardUnrendered Guard = "unrendered"
	// GuardCollision refuses an input whose objects would overwrite each other, or the inventory.
	GuardCollision Guard = "collision"
)

// RefusalError is the error of a run that a guard stopped before it changed any VPA.
type RefusalError struct {
	Guard Guard
	// Err says what was refused, and how to go on.
	Err error
}

func (e *RefusalError) Error() string { return e.Err.Error() }
func (e *RefusalError) Unwrap() error { return e.Err }

func (g Guard) refuse(err error) error {
	if err == nil {
		return nil
	}
	return &RefusalError{g, err}
}
