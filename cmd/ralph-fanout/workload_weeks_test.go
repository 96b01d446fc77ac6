//go:build workloads

package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestWorkloadScripts runs testdata/workloads, where $GODS is a repository of the Go workload.
func TestWorkloadScripts(t *testing.T) {
	w := newWorkload(t, "gods.sh")
	goEnv := slices.DeleteFunc(slices.Clone(w.env), func(v string) bool { return strings.HasPrefix(v, "HOME=") || strings.HasPrefix(v, "PATH=") })
	goBin := filepath.Join(w.run(0, "go", "env", "GOROOT"), "bin")
	params := scriptParams(t, "workloads")
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		err := setup(env)
		env.Vars = append(append(env.Vars, goEnv...), "GODS="+w.dir, "PATH="+env.Getenv("PATH")+":"+goBin)
		return err
	}
	testscript.Run(t, params)
}
