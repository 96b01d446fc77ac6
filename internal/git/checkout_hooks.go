package git

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// HooksDir returns the folder of the user's hooks. One in the checkout is given
// from the root, so that a hook which finds the project by its own path finds
// the worktree that it runs in. Any other is absolute.
func (r *Repo) HooksDir(ctx context.Context) (string, error) {
	dir, err := r.Config(ctx, "path", "core.hooksPath")
	switch {
	case dir == "":
		return filepath.Join(r.CommonDir, "hooks"), err
	case !filepath.IsAbs(dir):
		dir = filepath.Join(r.Root, dir)
	}
	if inside, err := filepath.Rel(r.Root, dir); err == nil && filepath.IsLocal(inside) && !strings.HasPrefix(inside+"/", ".git/") {
		return inside, nil
	}
	return dir, nil
}

// configuredHooksSince is the first git that runs hooks defined by hook.NAME.event and hook.NAME.command.
const configuredHooksSince = 254

// HookCommands returns the shell commands that the user's configuration runs on an event, in git's order.
func (r *Repo) HookCommands(ctx context.Context, event string) ([]string, error) {
	c := command{dir: r.Root, unpinned: true}
	names := c.hookNames(ctx)
	if len(names) == 0 {
		return nil, nil
	}
	out, err := c.run(ctx, "hook", "list", "-z", event)
	if exitCode(err) == 1 { // there are none
		return nil, nil
	}
	var commands []string
	for _, name := range fields(out) {
		// The other entries describe the hook in the folder, and those that are switched off.
		if err == nil && slices.Contains(names, name) {
			name, err = r.Config(ctx, "", "hook."+name+".command")
			commands = append(commands, name)
		}
	}
	return commands, err
}

// hookNames lists the hooks that are defined in the configuration which c reads.
func (c command) hookNames(ctx context.Context) []string {
	if version, _ := checkVersion(); version < configuredHooksSince {
		return nil
	}
	// It fails when there are none. A configuration that cannot be read fails the next command too.
	out, _ := command{dir: c.dir, env: c.env, unpinned: true}.run(context.WithoutCancel(ctx), "config", "-z", "--name-only", "--get-regexp", `^hook\..+\.event$`)
	var names []string
	for _, key := range fields(out) {
		names = append(names, strings.TrimSuffix(strings.TrimPrefix(key, "hook."), ".event"))
	}
	return names
}

// hookNamesIn holds each folder's hookNames.
var hookNamesIn sync.Map

func (c command) knownHookNames(ctx context.Context) []string {
	names, ok := hookNamesIn.Load(c.dir)
	if !ok {
		names = c.hookNames(ctx)
		hookNamesIn.Store(c.dir, names)
	}
	return names.([]string)
}

// ownEvents are the hooks' events that our own commands set off.
var ownEvents = []string{"reference-transaction", "post-index-change", "post-checkout", "pre-push"}

// withoutConfiguredHooks returns the variable that switches off the hooks which core.hooksPath does not
// reach; -c cannot take every name. From git 2.55 an event can be named too, which covers hooks added since.
func (c command) withoutConfiguredHooks(ctx context.Context) []string {
	if version, _ := checkVersion(); version < configuredHooksSince {
		return nil
	}
	var settings []string
	for _, name := range slices.Concat(ownEvents, c.knownHookNames(ctx)) {
		settings = append(settings, parameter("hook."+name+".enabled", "false"))
	}
	return []string{parameters(settings...)}
}
