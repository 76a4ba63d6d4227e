package reply

import (
	"cmp"
	"strings"
)

// terms has a line for each code that results use: the code, its Chinese name and, for a cause, what to do.
const terms = `
low 低
medium 中
high 高
waiting 等待中
queued 排队中
running 运行中
completed 已完成
stopped 已停止
interrupted 已中断
failed 失败
run 压测
comparison 对比
diagnosis 诊断
capacity 容量测试
profile 性能剖析
latency 延迟
backlog 请求积压
max_rate 设定的最高速率
agent_cap 智能体的速率上限
healthy 状态良好
fixed_delay 每个请求都有固定的等待|找出它在等什么，然后缓存结果或并行调用。
concurrency_limit 并发数受限，请求在排队|避免阻塞线程，或扩大线程池、连接池。
cpu_saturation CPU 已饱和|剖析并优化热点函数，或增加 CPU。
gc_pressure 垃圾回收占用了 CPU|减少每个请求的内存分配。
pauses 所有请求同时停顿|检查垃圾回收、全局锁和定时任务。
memory_growth 内存持续增长|用堆转储查找泄漏。
slow_tail 少数请求特别慢|找出这些慢请求的共同点。
rate_limit 被限流|降低速率，或提高限额。
errors 请求出错|先查看服务日志，解决错误。
degradation 性能随时间下降|查找不断累积的数据或资源。
warm_up 预热阶段较慢|先预热，再接入流量。
connection_setup 建立连接的开销大|复用连接。
generator_limit 压测机自身达到了极限|降低负载，或换一台更强的机器。
unknown 原因不明
out_of_memory 内存耗尽|用堆转储查找泄漏，或提高内存上限。
disk_full 磁盘已满|释放空间或扩容，并找出是什么占满了磁盘。
descriptors_exhausted 文件描述符耗尽|查找没有关闭的文件或套接字，或提高 ulimit -n。
deadlock 死锁|在所有地方按同一顺序加锁，并缩短事务。
lock_timeout 等待锁超时|找出持有该锁的事务。
connection_limit 连接数达到上限|缩小客户端的连接池，查找连接泄漏，或提高上限。
authentication 凭据被拒绝|检查密码、密钥或授权是否有变动。
tls TLS 握手失败|检查证书的有效期、名称和证书链。
dns 域名解析失败|检查主机名和域名服务。
connection_refused 连接被拒绝|确认对方正在运行，并且监听该地址。
pool_exhausted 资源池耗尽|扩容之前，先找出是什么长时间占用或没有归还资源。
schema 数据库结构与代码不一致|检查迁移是否遗漏或执行过早。
ports_exhausted 本地端口耗尽|用长连接或连接池复用连接。
read_only 向只读数据库写入|检查是否发生了主从切换，并让写入指向主库。
missing_code 缺少类或模块|检查最近一次部署及其依赖。
client_error 客户端的请求被拒绝|找出发送这些请求的客户端。
timeout 超时|检查它的健康状况、负载以及到它的网络。加长超时只会掩盖原因。
connection_lost 连接中断|检查对方是否重启或崩溃，以及到它的网络。
unreachable 连接失败|确认对方正在运行，并检查到它的网络。
rate_limited 请求被限流|减少请求，重试时退避，或申请提高配额。
crash 代码崩溃|修复所指位置的代码。
defect 代码缺陷|修复所指位置的代码，并检查最近一次部署。
dependency_error 依赖的服务返回错误|查看那个服务同一时段的日志。
server_errors 请求失败，但日志没有说明原因|在生成响应的地方记录错误，或查看其后端的日志。
exception 异常|从所指位置查起，并检查最近一次部署。
error 错误|阅读相关日志，并检查它开始时有什么变更。
`

// chinese gives the rest of a code's line, or nothing.
func chinese(code string) string {
	_, rest, _ := strings.Cut(terms, "\n"+code+" ")
	line, _, _ := strings.Cut(rest, "\n")
	return line
}

// term names a code. One that is new stays as it is.
func (l Language) term(code string) string {
	name, _, _ := strings.Cut(chinese(code), "|")
	return l.pick(strings.ReplaceAll(code, "_", " "), cmp.Or(name, code))
}
