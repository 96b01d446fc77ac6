package git

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/disk"
)

// litter is what running a submodule's code leaves in it, and is no edit.
const litter = "__pycache__/\n*.pyc\nnode_modules/\n.DS_Store\n"

// create makes the submodule anew, unless the user has chosen to go without it.
func (m *module) create(ctx context.Context) (wanted bool, err error) {
	config := m.parent.theirSettings(ctx)
	section := "submodule." + m.name
	if m.locateTheirs(ctx); m.theirGitDir == "" && (m.url == "" || config[section+".update"] == "none") || config[section+".active"] == "false" {
		if m.populated() {
			err = errors.Join(RemoveAll(m.dir), os.Mkdir(m.dir, 0o755))
		}
		return false, err
	}
	m.url = cmp.Or(config[section+".url"], resolveURL(cmp.Or(config["remote.origin.url"], m.parent.theirs), m.url))
	if !m.inPlace() {
		return true, errors.New("its folder is missing")
	}
	if err := errors.Join(RemoveAll(m.dir), RemoveAll(m.gitDir), os.MkdirAll(m.dir, 0o755), os.MkdirAll(filepath.Join(m.gitDir, "info"), 0o755)); err != nil {
		return true, err
	}
	format := "sha1"
	if len(m.commit) == 64 {
		format = "sha256"
	}
	for _, args := range [][]string{
		{"init", "--quiet", "--template=", "--object-format=" + format},
		{"config", "--", "remote.origin.url", m.url},
		{"config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*"},
	} {
		if _, err := m.run(ctx, args...); err != nil {
			return true, err
		}
	}
	err = errors.Join(os.WriteFile(filepath.Join(m.gitDir, "info", "exclude"), []byte(litter), 0o644),
		os.WriteFile(filepath.Join(m.dir, ".git"), []byte(m.link()), 0o644))
	if err == nil && m.theirGitDir != "" {
		err = m.borrow(ctx)
	}
	if err != nil || m.reset(ctx) == nil {
		return true, err
	}
	// As for `git submodule`, an address from the repository is not one that the user typed.
	c := m.command()
	c.env = append(c.env, "GIT_PROTOCOL_FROM_USER=0")
	_, err = c.run(ctx, "fetch", "--quiet", "--no-recurse-submodules", "origin")
	if m.reset(ctx) == nil {
		return true, nil
	} else if err != nil {
		return true, err
	}
	if _, err := c.run(ctx, "fetch", "--quiet", "--no-recurse-submodules", "origin", m.commit+":refs/remotes/pinned/"+m.commit); err != nil {
		return true, err
	}
	return true, m.reset(ctx)
}

// theirSettings is the user's configuration of the repository that m mirrors.
func (m *module) theirSettings(ctx context.Context) map[string]string {
	c := command{dir: m.w.repo.Root, unpinned: true}
	if m.locateTheirs(ctx); m.theirGitDir == "" {
		c = m.command()
	} else if m.parent != nil {
		c.env = []string{"GIT_DIR=" + m.theirGitDir, "GIT_WORK_TREE=" + m.dir}
	}
	out, _ := c.run(ctx, "config", "-z", "--list") // a fault shows in the commands that follow
	return settings(out)
}

// locateTheirs finds the user's copy of m, checked out or not.
func (m *module) locateTheirs(ctx context.Context) {
	if m.theirGitDir != "" {
		return
	}
	if disk.Exists(m.theirs, ".git") {
		m.theirGitDir, _ = FindGitDir(ctx, m.theirs) // a broken one has nothing to lend
	}
	if m.theirGitDir != "" || m.parent == nil {
		return
	}
	m.parent.locateTheirs(ctx)
	places := []string{m.parent.theirGitDir}
	if m.parent.parent == nil {
		places = append(places, m.w.repo.CommonDir)
	}
	for _, place := range places {
		if dir := filepath.Join(place, "modules", m.name); place != "" && disk.Exists(dir, "objects") {
			m.theirGitDir = dir
			return
		}
	}
}

// borrow shares the objects of the user's copy, LFS's too, and copies its refs.
func (m *module) borrow(ctx context.Context) error {
	theirs := command{dir: m.dir, env: []string{"GIT_DIR=" + m.theirGitDir, "GIT_WORK_TREE=" + m.dir}}
	common, err := theirs.run(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(m.gitDir, "objects", "info", "alternates"), []byte(filepath.Join(common, "objects")+"\n"), 0o644); err != nil {
		return err
	}
	if shallow, err := os.ReadFile(filepath.Join(common, "shallow")); err == nil {
		if err := os.WriteFile(filepath.Join(m.gitDir, "shallow"), shallow, 0o644); err != nil {
			return err
		}
	}
	refs, err := theirs.run(ctx, "for-each-ref", "--format=update %(refname) %(objectname)", "refs/heads", "refs/remotes", "refs/tags")
	if err != nil || refs == "" {
		return err
	}
	c := m.command()
	c.stdin = strings.ReplaceAll(refs, "update refs/heads/", "update refs/remotes/ralph-checkout/") + "\n"
	_, err = c.run(ctx, "update-ref", "--stdin")
	return err
}

// resolveURL resolves a submodule's address against its parent's, as git does.
func resolveURL(base, address string) string {
	if !strings.HasPrefix(address, "./") && !strings.HasPrefix(address, "../") {
		return address
	}
	base, separator := strings.TrimSuffix(base, "/"), "/"
	for {
		if rest, ok := strings.CutPrefix(address, "./"); ok {
			address = rest
			continue
		}
		rest, ok := strings.CutPrefix(address, "../")
		end := strings.LastIndexAny(base, "/:")
		if !ok || end < 0 {
			return base + separator + address
		}
		base, separator, address = base[:end], base[end:end+1], rest
	}
}
