package evidence

import (
	"fmt"
	"math"
	"time"

	"github.com/vpagen/vpagen/internal/cli/output"
)

// Days returns a length of time in days, rounded down to two decimals.
func Days(d time.Duration) float64 { return math.Floor(d.Hours()/24*100) / 100 }

// Age writes a length of time, rounded down, as in "30 minutes" or "2.5 days".
func Age(d time.Duration) string {
	switch tenths := int(d / (day / 10)); {
	case d < 2*time.Hour:
		return output.Count(int(d.Minutes()), "minute")
	case d < day:
		return output.Count(int(d.Hours()), "hour")
	case tenths%10 == 0 || tenths > 100:
		return output.Count(tenths/10, "day")
	default:
		return fmt.Sprintf("%d.%d days", tenths/10, tenths%10)
	}
}
