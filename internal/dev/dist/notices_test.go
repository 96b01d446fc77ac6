package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

// module makes a component that links lib/copied, from files that hold their own names.
func module(t *testing.T, names ...string) map[string]component {
	t.Helper()
	root, files := t.TempDir(), fstest.MapFS{"lib/copied/a.go": {}}
	for _, name := range names {
		files[name] = &fstest.MapFile{Data: []byte("text of " + name + "\n")}
	}
	if err := os.CopyFS(root, files); err != nil {
		t.Fatal(err)
	}
	return map[string]component{"example.com/m v1.0.0": {root, []string{filepath.Join(root, "lib", "copied")}}}
}

func TestNoticesCoverWhatIsLinked(t *testing.T) {
	wanted := []string{"LICENSE-MIT", "NOTICE.txt", "lib/COPYING", "lib/copied/LICENSE"}
	got, err := notices(module(t, append(wanted, "license.go", "unlinked/LICENSE")...))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range wanted {
		if !strings.Contains(string(got), "example.com/m v1.0.0: "+name+"\n") || !strings.Contains(string(got), "text of "+name+"\n") {
			t.Errorf("%s is missing from:\n%s", name, got)
		}
	}
	if n := strings.Count(string(got), "text of"); n != len(wanted) {
		t.Errorf("%d files, want %d:\n%s", n, len(wanted), got)
	}
}

func TestModuleWithoutLicenceIsRefused(t *testing.T) {
	_, err := notices(module(t, "NOTICE", "license.go", "lib/copied/LICENSE"))
	if err == nil || !strings.Contains(err.Error(), "example.com/m v1.0.0 has no licence file") {
		t.Errorf("got %v", err)
	}
}
