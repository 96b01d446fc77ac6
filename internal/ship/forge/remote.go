package forge

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A Project is a repository on a forge. It is zero for a remote that is a folder.
type Project struct{ Host, Path string }

// parseProject reads a remote's URL, and leaves out any login in it.
func parseProject(remote string) Project {
	if host, path, ok := strings.Cut(remote, ":"); ok && !strings.Contains(host, "/") && !strings.HasPrefix(path, "//") {
		remote = "ssh://" + host + "/" + path
	}
	u, err := url.Parse(remote)
	if err != nil || u.Host == "" {
		return Project{}
	}
	p := Project{Host: u.Host, Path: strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git")}
	if !strings.HasPrefix(u.Scheme, "http") {
		// Neither ssh's port nor the hosts that offer it on port 443 serve the API.
		p.Host = strings.TrimPrefix(strings.TrimPrefix(u.Hostname(), "altssh."), "ssh.")
	}
	return p
}

// apiHost is the project's host, with an alias of ssh's, such as github.com-work, looked up.
// It is "" if we cannot tell, and the forge's program then takes its default.
func (p Project) apiHost(ctx context.Context) string {
	if dot := strings.LastIndexByte(p.Host, '.'); p.Host == "" || dot >= 0 && !strings.ContainsAny(p.Host[dot:], "-_") {
		return p.Host
	}
	settings, _ := proc.Command(ctx, "ssh", "-G", "--", p.Host).Output() // it only prints them
	for line := range strings.Lines(string(settings)) {
		if name, ok := strings.CutPrefix(strings.TrimSpace(line), "hostname "); ok {
			return parseProject(name + ":").Host
		}
	}
	return ""
}

func fromFork(head, into Project) bool { return head.Path != "" && into.Path != "" && head != into }

// A Remote is one of the repository's.
type Remote struct {
	Name string
	Project
}

// FindRemote returns the named remote, or else the one to which git would push branch.
func FindRemote(ctx context.Context, repo *git.Repo, name, branch string) (Remote, error) {
	names, err := repo.Remotes(ctx)
	if err != nil {
		return Remote{}, err
	}
	for _, key := range []string{"branch." + branch + ".pushRemote", "remote.pushDefault", "branch." + branch + ".remote"} {
		if value, _ := repo.Config(ctx, "", key); name == "" && slices.Contains(names, value) { // unset is no remote's name
			name = value
		}
	}
	switch {
	case len(names) == 0:
		return Remote{}, errors.New("this repository has no remote to push to; add one with `git remote add origin URL`")
	case name == "" && len(names) == 1:
		name = names[0]
	case name == "" && slices.Contains(names, "origin"):
		name = "origin"
	case name == "":
		return Remote{}, fmt.Errorf("name the remote to push to with --remote; there are %s", text.List(names))
	case !slices.Contains(names, name):
		return Remote{}, fmt.Errorf("no remote is called %s; there are %s", text.Name(name), text.List(names))
	}
	address, err := repo.RemoteURL(ctx, name)
	return Remote{Name: name, Project: parseProject(address)}, err
}

// FindBase picks the branch of remote that branch, which began at start, is to
// be merged into: the default one, unless only another holds start. It asks
// only what was last fetched. held says that the result holds start.
func FindBase(ctx context.Context, repo *git.Repo, remote, branch, start string) (base string, held bool, err error) {
	holding, err := repo.RemoteBranchesHolding(ctx, remote, start)
	if err != nil {
		return "", false, err
	}
	holding = slices.DeleteFunc(holding, func(name string) bool { return name == branch })
	prefix := "refs/remotes/" + remote + "/"
	base = strings.TrimPrefix(repo.Target(ctx, prefix+"HEAD"), prefix)
	usual := repo.UsualDefaults(ctx)
	for _, within := range []string{prefix, "refs/heads/"} {
		for _, name := range usual {
			if _, err := repo.Resolve(ctx, within+name); base == "" && err == nil {
				base = name
			}
		}
	}
	current := strings.TrimPrefix(repo.Target(ctx, "HEAD"), "refs/heads/")
	switch {
	case slices.Contains(holding, base):
		return base, true, nil
	case slices.Contains(holding, current):
		return current, true, nil
	case len(holding) == 1:
		return holding[0], true, nil
	case base == "":
		return "", false, fmt.Errorf("cannot tell which branch of %s to merge into; name it with --base", remote)
	}
	return base, false, nil
}
