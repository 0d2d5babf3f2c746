package cache

import (
	"os"
	"testing"
	"time"
)

func TestASweepDropsOnlyWhatIsLongUnused(t *testing.T) {
	t.Setenv(variable, t.TempDir())
	unused, used, fresh := Key("unused"), Key("used"), Key("fresh")
	for _, key := range []string{unused, used, "notes.txt"} {
		Renders.Put(key, []byte("text"))
		if err := os.Chtimes(Renders.Path(key), time.Time{}, time.Now().Add(-longUnused-time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	Renders.Put(fresh, []byte("text"))
	Renders.Get(used)
	Renders.Sweep()
	for key, want := range map[string]bool{unused: false, used: true, fresh: true, "notes.txt": true} {
		if _, found := Renders.Get(key); found != want {
			t.Errorf("%s: found is %v", key, found)
		}
	}
}
