package agent

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// buildCaches are the folders outside the worktree that builds and installs write to.
// They are named one by one because the user's cache folder also holds the other worktrees.
func buildCaches() []string {
	home, _ := os.UserHomeDir() // Without one, the paths below are relative and are left out.
	cache, _ := os.UserCacheDir()
	setting := func(name string, usual ...string) string { return cmp.Or(os.Getenv(name), filepath.Join(usual...)) }
	gopath, _, _ := strings.Cut(setting("GOPATH", home, "go"), string(filepath.ListSeparator))
	cargo := setting("CARGO_HOME", home, ".cargo")
	return slices.DeleteFunc([]string{
		setting("GOCACHE", cache, "go-build"), setting("GOMODCACHE", gopath, "pkg", "mod"), filepath.Join(gopath, "pkg", "sumdb"),
		setting("GOLANGCI_LINT_CACHE", cache, "golangci-lint"),
		setting("npm_config_cache", home, ".npm"), filepath.Join(home, ".bun", "install", "cache"),
		setting("YARN_CACHE_FOLDER", cache, "yarn"), filepath.Join(home, ".yarn", "berry"), filepath.Join(cache, "pnpm"),
		filepath.Join(setting("XDG_DATA_HOME", home, ".local", "share"), "pnpm", "store"), filepath.Join(home, "Library", "pnpm", "store"),
		filepath.Join(cargo, "registry"), filepath.Join(cargo, "git"),
		setting("UV_CACHE_DIR", setting("XDG_CACHE_HOME", home, ".cache"), "uv"),
		setting("PIP_CACHE_DIR", cache, "pip"), filepath.Join(cache, "pypoetry"),
	}, func(dir string) bool { return !filepath.IsAbs(dir) })
}

func isNoFolder(path string) bool {
	info, err := os.Stat(path)
	return err != nil || !info.IsDir()
}
