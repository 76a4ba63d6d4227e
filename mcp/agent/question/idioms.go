package question

import "slices"

// readIdioms rewrites what would mislead if it were taken word by word.
func (q *Question) readIdioms() {
	q.rest = pattern(`[别不][再要]?[跑测压]了`).ReplaceAllString(q.rest, " stop ")
	q.rest = pattern(`\b(?:just|already) started (?:an? |the )?(?:load )?(?:test|run)|\b(?:running|current) (?:load )?test(?: of| on)|刚才?启动的?了?(?:一个)?(?:测试|压测)`).ReplaceAllString(q.rest, " status of the last test ")
	q.rest = pattern(`\b(?:when|once|until) (?:it|that|the test)(?: is|'s| has)? (?:over|done|finishe[sd]|end(?:s|ed))|结束后|跑完后`).ReplaceAllString(q.rest, " wait ")
	q.rest = pattern(`\bN\s*\+\s*1\b`).ReplaceAllString(q.rest, " sql ")
	// "Run" says too little by itself, but what is run of a plan is a test.
	if q.MayNamePlan() && pattern(`\b(?:run|execute|start|play|dryrun|try)\b|运行|执行|跑`).MatchString(q.rest) {
		q.rest += " test "
	}
	if len(q.URLs) == 2 && pattern(`\b(?:test|bench|measur|help|improv|against|which|wins?\b|instead of)|压测|测试|哪个`).MatchString(q.rest) {
		q.rest += " compare "
	}
	if pattern(`§[^§]*\binstead of\b[^§]*§`).MatchString(q.rest) {
		slices.Reverse(q.URLs)
	}
	switch places := len(q.URLs) + len(q.Paths); {
	case places == 1:
		q.rest = pattern(`\bspend\w*\b.{0,12}\btime\b|\btime\b.{0,12}\b(?:spent|go(?:es|ing)?)\b|\b(?:what|which) (?:part of the )?code\b(?: is slow)?|时间都?花在`).ReplaceAllString(q.rest, " profile ")
		q.rest = pattern(`^\W*(?:please |(?:can|could) you )?(?:check|time|run|try)\s+§|\b(?:fast|quick) enough\b|\bhow long\b`).ReplaceAllString(q.rest, " measure § ")
		// What is wrong with a URL is found by experiment, and with a service in its logs.
		if named := q.Concepts(); len(named) == 1 && named[0] == "incident" && !pattern(`\blogs?\b|日志|\b(?:hold|keep)\w* up\b`).MatchString(q.rest) {
			q.rest += " why "
		}
	case places+len(q.Files)+len(q.IDs) == 0:
		q.rest = pattern(`\b(?:ok|okay)\b,? i\b|\bi fixed it\b`).ReplaceAllString(q.rest, " ")
		q.rest = pattern(`\b(?:better|faster|quicker) now\b|\bany improvement\b|\bdid (?:it|that|this) (?:help|work)\b|现在.{0,3}快.{0,3}了吗|有效果吗`).ReplaceAllString(q.rest, " again ")
		if pattern(`\bwhat (?:did|have) (?:i|we) (?:run|test(?:ed)?|measured?)\b`).MatchString(q.rest) {
			q.rest, q.Moments = " list results ", nil // the list has the age of each
		}
		q.rest = pattern(`\bwhat (?:were|are) the (?:numbers|figures)\b`).ReplaceAllString(q.rest, " status of the last test ")
		q.rest = pattern(`\b(?:send|show|give) to (?:my|our|the) \w+|\bshare\b`).ReplaceAllString(q.rest, " report ")
	}
	q.rest = pattern(`\b(?:max\w*|peak|highest|top)\s+(?:\w+\s+)?(?:throughput|load)|(?:最大|最高|极限)的?(?:吞吐|负载|性能)`).ReplaceAllString(q.rest, " capacity ")
	q.rest = pattern(`\bmake\b.{0,30}\b(?:faster|quicker)|\bspeed\b.{0,12}\bup\b|(?:让|使).{0,12}更快`).ReplaceAllString(q.rest, " improve ")
}
