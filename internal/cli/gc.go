package cli

import (
	"os"
	"runtime/debug"
)

// SetGCPercent gives GOGC another default. A value in the environment wins.
func SetGCPercent(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}
