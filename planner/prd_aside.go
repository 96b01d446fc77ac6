package planner

import "slices"

// orderPastAside keeps the order that runs through stories which are set aside: where c
// depends on a cancelled b, and b on a, c still waits for a to end. It returns the links for that.
func orderPastAside(units []Unit) []Link {
	linkOf := map[string]string{}
	for _, u := range units {
		if u.Aside != "" && len(u.DependsOn) > 0 {
			linkOf[u.ID] = "what " + u.ID + " needs"
		}
	}
	var links []Link
	for i := range units {
		u := &units[i]
		for _, need := range u.DependsOn {
			if link := linkOf[need]; link != "" {
				u.Follows = append(u.Follows, link)
			}
		}
		if link := linkOf[u.ID]; link != "" {
			links = append(links, Link{ID: link, Follows: slices.Concat(u.DependsOn, u.Follows)})
		}
	}
	return links
}
