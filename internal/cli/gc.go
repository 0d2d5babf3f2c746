package cli

import (
	"os"
	"runtime/debug"
)

// SetGCPercent gives GOGC another default, and returns the one before. A value in the environment wins.
func SetGCPercent(percent int) int {
	if os.Getenv("GOGC") != "" {
		return percent
	}
	return debug.SetGCPercent(percent)
}
