# What a brief of each genre sounds like. They are embedded while a job waits, so keep them few and
# short, and name no subject: an embedder hears the subject louder than the genre.
article: [Write an article about this subject, 写一篇关于这个话题的文章]
product copy:
  - Promote our new product so that customers buy it
  - Describe this item's features and price for our online shop
  - 介绍我们新款商品的卖点，吸引顾客下单
event promotion:
  - Invite people to come to our event this Saturday
  - Get people to register for the gathering that we are hosting
  - 周末举办活动，欢迎大家报名参加
news:
  - Report for the newspaper what happened yesterday
  - The company announced a deal today, for the media
  - 领导出席了今天的仪式，写一篇新闻报道
notice:
  - Inform everyone of a change that takes effect on Monday
  - Tell users that the service will be unavailable for a time
  - 通知大家明天暂停开放，请提前做好安排
apology:
  - We made a mistake and must say sorry to our customers
  - Respond to an angry complaint and take responsibility
  - 出了问题是我们的错，向大家道歉并赔偿
tutorial:
  - Show how to do it, step by step
  - Instructions that a beginner can follow to set it up
  - 教大家怎么操作，第一步做什么
explainer:
  - Explain what it is and how it works in simple terms
  - Why does this happen? The science behind it
  - 这个概念是什么意思，背后是什么原理
opinion:
  - Argue that this policy is wrong and should be changed
  - I disagree with the common view, and here are my reasons
  - 表明我的观点，支持还是反对，并加以论证
review:
  - I tried it; what is good, what is bad, and is it worth it
  - Rate and criticise the film that I watched
  - 用了一段时间，评价一下优点和缺点
analysis:
  - Analyse the market's size, competitors and trends
  - What do these data and financial figures show
  - 分析行业现状和发展前景
academic paper:
  - The methods and results of our study, for a scientific journal
  - A scholarly paper with a hypothesis, experiments and references
  - 学术论文的引言、研究方法和结论
story:
  - A fictional tale with characters, a plot and a surprise ending
  - One night a mysterious stranger arrives, and she discovers a secret
  - 从前有个少年踏上了冒险的旅程
poem: [A poem in rhyming verses, A few lyrical lines of poetry, 写一首押韵的诗词]
speech:
  - What I will say aloud to the audience at the ceremony
  - I have to give a short talk to the guests
  - 我要上台向大家发表讲话
letter:
  - Write a polite message to him asking for a reply
  - Contact the client about the payment and a meeting
  - 给对方写信，礼貌地提出请求
job posting:
  - We are looking to hire someone; duties, requirements and pay
  - Attract applicants for an open position on our team
  - 招人，写明岗位要求和工资待遇
travel guide:
  - Where to go, stay and eat on a three-day trip
  - The sights to see when visiting the city
  - 去旅游怎么安排路线和景点
work summary:
  - Tell my manager what I finished this week and what comes next
  - Sum up our team's results and shortfalls this year
  - 向领导汇报这段时间的工作进展
proposal:
  - Propose a project with goals, a budget and a timeline
  - Get management to approve and fund our plan
  - 制定实施方案，列出目标、步骤和预算
script:
  - The shots and spoken lines for a video
  - Dialogue for actors to perform in a scene
  - 拍视频用的镜头和台词
personal essay:
  - My own memories and feelings about that time in my life
  - What my family meant to me, looking back
  - 回忆往事，抒发内心的感受
code: [Write a program that processes files, A function or database query that returns the result]
documentation: [Technical documentation for this software, 软件新版本的功能说明文档]
legal text: [A legal agreement with the rights and obligations of both parties, 起草合同条款]
profile: [Introduce my career and skills to apply for a job, 介绍一个人的生平和经历]
case study: [How one customer succeeded with our solution]
translation: [Translate this text into another language]
digest: [Shorten this document to its main points]
quiz: [Set ten test questions with their answers]
