package dashboard

import (
	"cmp"
	"slices"
	"strings"

	"perflab/analysis/report"
	"perflab/analysis/result"
)

func (f *formScreen) offerTitle() string {
	switch {
	case !f.kind.sendsLoad():
		return "Running JVMs and recent URLs"
	case f.fields[f.focus].isPlan:
		return "Plans in this folder"
	case len(f.known.plans) > 0:
		return "Plans in this folder, and recent and demo URLs"
	}
	return "Recent and demo URLs"
}

func (f *formScreen) view() []string {
	const labels = 12
	st := f.styles
	lines := []string{"", st.title.Render(" " + f.kind.title), ""}
	var trouble []string
	for i := range f.fields {
		field, lead := &f.fields[i], "   "+left(f.fields[i].label, labels)
		if !f.applies(field) {
			continue
		} else if i == f.focus {
			lead = st.key.Render(" ▸ " + left(field.label, labels))
		}
		if text := f.text(field); text != "" {
			if err := field.apply(&entry{}, text); err != nil {
				lead = st.bad.Render(" ✗ " + left(field.label, labels))
				trouble = append(trouble, wrap(st.bad.Render("✗ ")+report.Safe(field.label+": "+err.Error()+". "+respell(result.AsError(err).Fix)), f.width)...)
			}
		}
		if field.isChoice {
			lines = append(lines, lead+"["+left(field.typed(), 1)+"] "+st.faint.Render(field.placeholder))
			continue
		}
		if field.input.Placeholder = cmp.Or(field.fallback, field.placeholder); f.planned() {
			field.input.Placeholder = cmp.Or(field.underPlan, field.placeholder)
		}
		field.input.SetWidth(max(f.width-labels-5, 1))
		lines = append(lines, lead+field.input.View())
	}
	if f.problem != nil {
		trouble = slices.Concat(wrap(st.bad.Render("✗ ")+report.Safe(f.problem.Message), f.width), wrap("→ "+report.Safe(strings.ReplaceAll(respell(f.problem.Fix), "--", "")), f.width))
	}
	lines = append(lines, fit(trouble, max(len(trouble), 1))...)
	offered, rows := f.suggestions(), max(f.height-len(lines)-1, 1)
	if len(offered) > 0 {
		lines = append(lines, st.faint.Render("   "+f.offerTitle()))
	}
	for i := firstRow(f.picked, rows, len(offered)); i < len(offered); i++ {
		if i == f.picked {
			lines = append(lines, st.key.Render(" ▸ ")+st.selected.Render(offered[i]))
		} else {
			lines = append(lines, "   "+offered[i])
		}
	}
	return lines
}
