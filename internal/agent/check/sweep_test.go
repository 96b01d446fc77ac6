package check

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestSweepRemovesOnlyAbandonedScripts(t *testing.T) {
	temp := t.TempDir()
	all := []string{ownerFile, busyFile, scriptFile}
	folders := []struct {
		why, name, locked string
		files             []string
		stays             bool
	}{
		{"abandoned", "ralph-000000000001", "", all, false},
		{"owned", "ralph-000000000002", ownerFile, all, true},
		{"still checking", "ralph-000000000003", busyFile, all, true},
		{"being installed", "ralph-000000000004", "", all[:2], true},
		{"not ours", "ralph-notes", "", all, true},
	}
	for _, f := range folders {
		must(t, os.Mkdir(filepath.Join(temp, f.name), 0o700))
		for _, name := range f.files {
			must(t, os.WriteFile(filepath.Join(temp, f.name, name), nil, 0o400))
		}
		if f.locked != "" {
			file, err := lock(filepath.Join(temp, f.name, f.locked), unix.LOCK_SH)
			must(t, err)
			defer unlock(file)
		}
	}
	removeAllAbandoned(temp)
	for _, f := range folders {
		if _, err := os.Stat(filepath.Join(temp, f.name)); (err == nil) != f.stays {
			t.Errorf("%s: %v, want it to stay: %t", f.why, err, f.stays)
		}
	}
}

func TestSweepSparesAnInstalledScript(t *testing.T) {
	f := install(t, Spec{Gates: []string{"true"}})
	removeAbandoned(f.dir)
	f.sh(f.Command(), 0, "All gates pass.")
}
