package report

import (
	"slices"
	"strconv"
	"strings"

	"perflab/analysis/result"
)

// The plot's edges within a picture of 480 by 220.
const plotLeft, plotRight, plotTop, plotBottom = 76.0, 456.0, 12.0, 194.0

// scale maps a value to a coordinate, and keeps it inside the plot.
func scale(low, high, from, to float64) func(float64) float64 {
	return func(value float64) float64 { return from + (to-from)*min(max((value-low)/(high-low), 0), 1) }
}

func coordinate(v float64) string { return strconv.FormatFloat(v, 'f', 1, 64) }

func (p *webPage) openFigure(title string, legend []line) {
	p.printf("<figure><figcaption><b>%s</b>", title)
	for i, l := range legend {
		if l.name != "" {
			p.printf(` <span class="line%s">%s %s</span>`, strconv.Itoa(i), []string{"━━", "╍╍", "┉┉"}[i], l.name)
		}
	}
	p.printf(`</figcaption><svg viewBox="0 0 480 220" role="img" aria-label="%s">`, title)
}

func (p *webPage) closeFigure() { p.printf("</svg></figure>\n") }

func (p *webPage) rule(class string, x1, y1, x2, y2 float64) {
	p.printf(`<line class="%s" x1="%s" y1="%s" x2="%s" y2="%s"/>`, class, coordinate(x1), coordinate(y1), coordinate(x2), coordinate(y2))
}

func (p *webPage) dot(class string, x, y float64) {
	p.printf(`<circle class="%s" cx="%s" cy="%s" r="4"/>`, class, coordinate(x), coordinate(y))
}

func (p *webPage) labelLeft(y float64, text string) {
	p.printf(`<text x="%s" y="%s" text-anchor="end">%s</text>`, coordinate(plotLeft-8), coordinate(y+4), text)
}

func (p *webPage) labelBelow(x float64, text string) {
	p.rule("grid", x, plotTop, x, plotBottom+4)
	p.printf(`<text x="%s" y="%s" text-anchor="middle">%s</text>`, coordinate(x), coordinate(plotBottom+18), text)
}

func (p *webPage) lineChart(c chart) {
	var top float64
	for _, l := range c.lines {
		for _, point := range l.points {
			top = max(top, point.y)
		}
	}
	steps := roundSteps(0, top)
	x, y := scale(0, c.xMax, plotLeft, plotRight), scale(0, steps[len(steps)-1], plotBottom, plotTop)
	p.openFigure(c.title, c.lines)
	for _, step := range steps {
		p.rule("grid", plotLeft, y(step), plotRight, y(step))
		if step == 0 {
			p.labelLeft(y(0), "0")
		} else {
			p.labelLeft(y(step), c.format(step))
		}
	}
	for _, t := range c.xTicks {
		if t.at <= c.xMax {
			p.labelBelow(x(t.at), t.label)
		}
	}
	for i, l := range c.lines {
		var path []string
		for _, point := range l.points {
			path = append(path, coordinate(x(point.x))+","+coordinate(y(point.y)))
		}
		if class := "line" + strconv.Itoa(i); len(path) == 1 {
			p.dot(class, x(l.points[0].x), y(l.points[0].y))
		} else {
			p.printf(`<polyline class="series %s" points="%s"/>`, class, strings.Join(path, " "))
		}
	}
	p.closeFigure()
}

// intervalChart draws each metric's change and its interval around zero, over the margin.
func (p *webPage) intervalChart(c *result.Comparison, rule result.Rule) {
	reach := []float64{-1.5 * rule.Margin, 1.5 * rule.Margin}
	for _, change := range c.Metrics {
		if change.Pct != nil {
			reach = append(reach, *change.Pct)
		}
		if change.Pct != nil && change.Low != nil && change.High != nil {
			reach = append(reach, *change.Low, min(*change.High, max(2**change.Pct, 100))) // one vast interval must not squeeze the others
		}
	}
	steps := roundSteps(slices.Min(reach), slices.Max(reach))
	x := scale(steps[0], steps[len(steps)-1], plotLeft, plotRight)
	p.openFigure("Change, with its 95% interval and the margin", nil)
	p.printf(`<rect class="band" x="%s" y="%s" width="%s" height="%s"/>`,
		coordinate(x(-rule.Margin)), coordinate(plotTop), coordinate(x(rule.Margin)-x(-rule.Margin)), coordinate(plotBottom-plotTop))
	for _, step := range steps {
		p.labelBelow(x(step), strings.Replace(result.FormatChange(step), ".0%", "%", 1))
	}
	p.rule("zero", x(0), plotTop, x(0), plotBottom)
	for i, m := range result.Metrics {
		change, y := c.Metrics[m], plotTop+(plotBottom-plotTop)*(float64(i)+0.5)/float64(len(result.Metrics))
		p.labelLeft(y, metricTitle(m))
		class := "open"
		if change.Low != nil && change.High != nil {
			if *change.Low > 0 || *change.High < 0 {
				class = map[bool]string{true: "better", false: "worse"}[(*change.Low > 0) == (m == result.MetricRPS)]
			}
			p.rule("series "+class, x(*change.Low), y, x(*change.High), y)
		}
		if change.Pct != nil {
			p.dot(class, x(*change.Pct), y)
		}
	}
	p.closeFigure()
}
