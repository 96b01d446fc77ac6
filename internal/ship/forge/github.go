package forge

import (
	"strconv"
	"strings"
)

var github = Forge{
	Program: "gh",
	// GitHub takes 65,536 characters, which are never more than their bytes.
	Limit: 65536,
	list: func(r Request) call {
		return gh(r, "list", "--head", r.Branch, "--state", "open", "--json", "number,url,isDraft,isCrossRepository,headRepositoryOwner")
	},
	pick: func(r Request, out []byte) (*existing, error) {
		list, err := decodeList[struct {
			Number                     int
			URL                        string
			IsDraft, IsCrossRepository bool
			HeadRepositoryOwner        struct{ Login string }
		}](out)
		for _, pr := range list {
			// Anyone's fork may have a branch of the same name.
			if !r.fromFork() && !pr.IsCrossRepository || r.Head.Path != "" && strings.EqualFold(pr.HeadRepositoryOwner.Login, r.Head.owner()) {
				return &existing{number: strconv.Itoa(pr.Number), url: pr.URL, draft: pr.IsDraft}, nil
			}
		}
		return nil, err
	},
	create: func(r Request) call {
		head := r.Branch
		if r.fromFork() {
			head = r.Head.owner() + ":" + head
		}
		c := gh(r, "create", "--head", head, "--base", r.Base, "--title", r.Title, "--body-file", "-").with(r.Draft, "--draft")
		c.stdin = r.Body
		return c
	},
	update: func(r Request, e existing) []call {
		c := gh(r, "edit", e.number, "--body-file", "-").with(r.Retitle, "--title", r.Title).with(r.Rebase, "--base", r.Base)
		if c.stdin = r.Body; r.Draft && !e.draft {
			return []call{c, gh(r, "ready", e.number, "--undo")}
		}
		return []call{c}
	},
}

func gh(r Request, args ...string) call {
	return call{args: append([]string{"pr"}, args...)}.with(r.Into.public(), "--repo", r.Into.Host+"/"+r.Into.Path)
}
