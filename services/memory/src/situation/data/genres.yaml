# A name says the genre outright; a hint is evidence for it. Each line is a regex over lower-case,
# simplified text, and an English one matches whole words, with or without a plural s.
# `kin` are genres whose lessons are worth reading. Add genres at the end: keys go by position.
- label: article
  hints: |
    article|post|blog|piece|words (about|on)
    文章|推文|帖子|短文|博客|博文
- label: product copy
  kin: [event promotion]
  names: |
    (product|marketing|sales|ad|advertising|promotional|launch|landing page) (copy|description|introduction|intro|page|post|blurb|listing|announcement)|advert|advertisement|sales page|advertorial|copywriting|slogan|tagline
    (产品|商品|新品|营销|推广|广告|带货|卖货|电商|促销)(文案|介绍|描述|简介|推文)|种草|详情页|软文|广告[语词]|宣传语
  hints: |
    copy|ad|launch(ing)?|promot(e|ing)|sell(ing)?|buy|order|listing|amazon|etsy|shopify|our (new|latest|shop|store)|we (make|sell)|product|discount|on sale|selling point|feature
    文案|新品|新款|新出|上市|上新|卖点|下单|购买|推广|促销|安利|产品|我们家?的|店里|一款|优惠
- label: event promotion
  kin: [notice]
  names: |
    invitation|event (announcement|promotion|flyer|page)|save the date
    邀请函|请柬|请帖|活动(宣传|邀请|招募|预告|推广|文案|海报)
  hints: |
    invit(e|ing)|rsvp|sign up|regist(er|ration)|attend|join us|come along|hosting|webinar|meetup|workshop|festival|open (day|house)|ticket|event|free entry
    邀请|报名|参加|活动|举办|讲座|沙龙|分享会|号召|到场|欢迎大家
- label: news
  names: |
    (press|news|media) release|news (story|article|report|item|piece|brief|about|for|on)|press statement
    新闻稿|通稿|新闻报道|新闻|通讯稿|报道|快讯|简讯
  hints: |
    journalist|reporter|newspaper|local paper|the press|media|immediate release|yesterday|today|quote from|announced|funding round|series [a-d]
    记者|媒体|昨[天日]|今[天日]|近日|召开|莅临|签约|仪式|举行|导语|开幕|闭幕|校园网|官宣
- label: notice
  names: |
    notice|memo|memorandum|advisory|(internal|staff|service|company) announcement
    通知|公告|告示|通告|告知书|温馨提示
  hints: |
    announc(e|ing|ement)|notify|inform|remind(er|ing)?|let [a-z ]{2,24} know|tell (all |our |the )?(staff|employees|customers|users|residents|subscribers|tenants|members|everyone)|heads-up|closed|closure|maintenance|downtime|effective|recall
    告知|告诉(各位|大家|全体)|提醒|说一声|放假|停[水电机运]|检修|维护|暂停|调整|[日一]起|召回|业主
- label: apology
  names: |
    apolog(y|ies|ise|ize|ising|izing)( letter| email| statement)?|say(s|ing)? sorry
    道歉[信声]?|致歉[信声]?|检讨书?|危机公关
  hints: |
    sorry|our (fault|mistake)|at fault|own (it|up)|complain(t|ed)|offended|refund|make amends|angry|upset|backlash|messed up|outage
    认错|赔[个礼偿]|对不起|抱歉|歉意|差评|投诉|补救|补偿|的责任|的错|失误|诚恳|回应
- label: tutorial
  kin: [explainer, documentation]
  names: |
    tutorial|how-to( guide)?|step[- ]by[- ]step( guide)?|walkthrough|recipe|(user|setup|installation|beginner's) (guide|manual)
    教程|手把手|(操作|使用|安装|入门)(指南|说明|手册|步骤)|菜谱|食谱
  hints: |
    how to|how do (i|you)|guide|step|instruction|walk [a-z ]{2,20} through|follow along|teach|show [a-z0-9 -]{2,24} (how|what)|set(ting)? up|install|tip
    如何|怎么[^样回]|怎样|步骤|一步|教[你会大老新人]|照着|指南|做法|技巧|入门
- label: explainer
  kin: [tutorial, article]
  names: |
    explainer|primer|popular science|(encyclopedia|wikipedia) (entry|article|page)
    科普|百科|词条
  hints: |
    explain(ing)?|explanation|why (is|are|do|does)|what (is|are|causes|happens)|how [a-z ]{2,30} works?|how (does|do [a-z]{4,})|understand|plain (english|language)|simple terms|difference between|introduc(e|tion)|overview|(history|meaning|description|fundamentals|basics) of|instructional|educational
    为什么|是什么|什么是|原理|怎么回事|解释|讲讲|讲解|[弄搞看听]懂|明白|区别|通俗|大白话|知识|介绍|普法
- label: opinion
  kin: [personal essay]
  names: |
    op-?ed|editorial|opinion (piece|column|essay|article)|(persuasive|argumentative) essay|commentary
    议论文|时评|社论|评论文章|申论|辩论稿|杂文
  hints: |
    argu(e|ing|ment)|the case (for|against|that)|should(n't)?|i (think|believe)|opinion|take a (side|stand)|convince|rebut|against|column|essay|my (take|view)|stance
    观点|论点|立场|主张|反驳|反对|赞成|该不该|应不应该|不该|应[当该]|我(认为|觉得)|评论|论证|看法
- label: review
  names: |
    review|critique|book report
    测评|评测|[书影剧乐]评|[读观]后感|读书(报告|笔记)|横评|使用体验
  hints: |
    pros and cons|verdict|worth|stars?|rating|honest|i('ve| have)? (used|tried|tested|read|watched)|compar(e|ing|ison)|versus|vs|which is better
    优缺点|优点|缺点|值不值|值得买|打个?分|用了|看完|读完|真实感受|哪[个款台]更?好|对比|点评|踩雷
- label: analysis
  kin: [academic paper]
  names: |
    (market|industry|research|analyst|competitive|competitor|data|financial|trend|swot) (report|analysis|study)|white ?paper|market research|analysis
    (研究|分析|调研|行业|市场|调查)报告|(竞品|行业|市场|数据|财务)分析|白皮书|研报
  hints: |
    report|analy[sz](e|ing)|market|industry|trend|competitor|forecast|outlook|survey|figures|the (numbers|data)|revenue|share
    报告|分析|市场|行业|赛道|趋势|格局|规模|增速|数据|财报|营收|前景|现状
- label: academic paper
  kin: [analysis]
  names: |
    (research|academic|scientific|conference|term|journal|review) (paper|article|essay)|(literature|systematic) review|thesis|dissertation|abstract|a paper
    论文|文献综述|综述|开题报告|学术写作|研究(现状|意义|背景)
  hints: |
    paper|research on|journal|peer-review(ed)?|related work|method(ology)?|hypothes[ie]s|apa|mla|citation|references|baseline|experiment|submission|academic|manuscript
    期刊|学术|文献|实证|实验|假设|引言|摘要|课题|研究方法|投稿
- label: story
  names: |
    story|stories|fiction|novel|novella|fairy ?tale|fable|tale|fan ?fic(tion)?
    小说|故事|童话|寓言|同人文
  hints: |
    character|protagonist|plot|twist|ending|chapter|once upon|dragon|wizard|detective|stranger|fantasy|sci-fi|horror|adventure|mystery|villain
    主角|主人公|情节|反转|结[尾局]|第.章|续写|往下写|冒险|悬疑|科幻|武侠|穿越|却发现|人物
- label: poem
  names: |
    poem|poetry|sonnet|haiku|limerick|ode|ballad|lyrics|free verse|song (about|for)
    诗歌?|绝句|[七五]律|歌词|填词|对联
  hints: |
    rhym(e|ing)|stanza|verse|lines|metre|couplet|chorus
    押韵|格律|词牌|一[首阕]|平仄|意象|韵脚
- label: speech
  names: |
    speech|speeches|keynote|a toast|eulogy|remarks|(commencement|opening|welcome) address|sermon|wedding vows
    演讲稿?|发言稿|讲话稿?|致辞|[祝悼贺]词|主持[词稿]|开场白|祝酒词|获奖感言
  hints: |
    say a few words|on stage|microphone|podium|in front of|crowd|ceremony|wedding|graduation|talk|speak(ing)?|toast|minute
    上台|发言|[说讲]几句|当着|典礼|婚礼|竞选|分钟|听众|台下
- label: letter
  names: |
    (cold|business|follow-up|sales|outreach|thank-you|resignation|recommendation|complaint) (e-?mail|letter)|(e-?mail|letter|note|message) to
    [感谢推荐辞职介绍求助]{2}信|[作商务请询价告知]{2}函|[写一]封信|书信|回信
  hints: |
    e-?mail|letter|reply|respond|follow(ing)? up|dear|m[rs]|ask (my|our|him|her|them)|supplier|client|invoice|reach out|write to|i send
    邮件|一封|回复|联系|催|措辞|供应商|客户|对方|[王李张刘陈]总|函
- label: job posting
  names: |
    job (ad|advert|posting|post|description|listing|opening)|(we're|we are|now) hiring|vacancy|recruitment (ad|post)|jd
    招聘(启事|广告|文案|信息|简章)?|招贤|(岗位|职位)(描述|说明)|[校社]招
  hints: |
    hiring|recruit(ing)?|candidate|applicant|apply|looking for|an opening|salary|an hour|duties|responsibilities|years'? (of )?experience|role
    招[一两人个名]|岗位|[月年底]薪|待遇|职责|任职|实习生|应聘|到岗|五险|包吃住
- label: travel guide
  names: |
    itinerary|itineraries|(travel|city|destination|visitor) (guide|blog|plan|article)
    (旅游|旅行|自由行|行程|自驾|游玩|出行)(攻略|指南|计划|规划)|游记|[一二两三四五六七]日游
  hints: |
    travel(ling)?|trip|visit(or|ing)?|(days|hours|a week|weekend) in|where to (go|stay|eat)|sightseeing|things to do|hotel|get(ting)? around|tourist|trail
    攻略|旅[游行]|行程|景点|路线|住哪|住宿|去.{1,6}玩|逛|好吃|天.晚|门票
- label: work summary
  names: |
    (status|progress|weekly|monthly|work) (report|update|summary)|self-(assessment|evaluation|review)|performance review|year-end (summary|review)|retrospective|post-?mortem|meeting (minutes|notes)
    (工作|年终|年度|季度|个人|项目|实习)总结|[周月日]报|述职(报告)?|复盘|工作汇报|会议纪要
  hints: |
    my (boss|manager|director)|progress|this (week|month|quarter)|quarter|got done|accomplish(ed|ment)|blocker|shipped|next steps|recap|summary|update
    总结|汇报|[这本上下]周|领导|进展|完成|业绩|收获|不足|试用期
- label: proposal
  names: |
    proposal|(business|marketing|project|action|launch|lesson|teaching|strategic) plan|business case|grant application|pitch deck
    策划[案书]?|方案|计划书|立项|提案|建议书|投标书|工作计划|教案
  hints: |
    propos(e|ing)|pitch|plan|budget|timeline|approv(e|al)|milestone|the board|roi|goal|risk|funding
    预算|计划|规划|目标|分工|回本|申请|说服|排期|可行性
- label: script
  kin: [story]
  names: |
    script|screenplay|storyboard|voice-?over|skit|a play|monologue
    脚本|剧本|分镜|口播|小品|相声|解说词|旁白
  hints: |
    video|shot|scene|narration|footage|film(ing)?|camera|podcast|episode|actor|stage direction|dialogue|second|host
    视频|镜头|台词|拍摄?|vlog|画面|播客|配音|对白|宣传片
- label: personal essay
  kin: [story]
  names: |
    (personal|reflective|narrative|college|admissions?) essay|memoir|(diary|journal) entry
    散文|随笔|记叙文|日记|回忆录|心得体会
  hints: |
    essay|first person|my (late )?(grand)?(mother|father|childhood|life)|memor(y|ies)|reflect(ing|ion)?|meant? to me|looking back|growing up|died|grief|i (felt|lived|learned)
    作文|回忆|小时候|心情|心里|感悟|怀念|思念|那[年天]|故乡|[父母]亲|外婆|奶奶|抒情|真情实感
- label: code
  names: |
    (python|javascript|typescript|rust|java|bash|shell|sql|powershell) (function|script|program|class|query|code)|regex|unit test|source code
    代码|函数|正则|爬虫
  hints: |
    python|javascript|typescript|rust|java|bash|(my)?sql|function|implement|algorithm|code
    实现|编程|程序|查询
- label: documentation
  kin: [tutorial]
  names: |
    documentation|readme|release notes|changelog|api (reference|docs)|faq|(design|requirements) (doc|document)|prd
    (技术|接口|需求|设计|帮助)文档|更新(日志|说明)|说明书|常见问题
  hints: |
    docs|endpoint|api|parameter|specification
    文档|接口|参数
- label: legal text
  names: |
    terms (and conditions|of service|of use)|privacy policy|(a|an|the) ([a-z]+ )?(contract|agreement) (for|between)|nda|disclaimer|bylaws|code of conduct
    合同书|协议书|(用户|服务|保密)协议|隐私政策|起诉状|章程|规章制度|管理办法|免责声明
  hints: |
    contract|agreement|clause|policy|liability|warranty|legal
    合同|协议|条款|[甲乙]方|违约|制度
- label: profile
  names: |
    cover letter|resume|résumé|cv|bio|biography|personal statement|about us|company profile|obituary
    简历|求职信|自我介绍|(个人|公司|企业)(简介|介绍|陈述)|传记|自荐信
  hints: |
    my (experience|career|background)|applying for|profile
    求职|履历|生平
- label: case study
  kin: [analysis]
  names: |
    case study|case studies|(customer|success) (story|stories)|testimonial
    (客户|成功)(案例|故事)|案例(研究|分析)
- label: translation
  names: |
    translat(e|ion)
    翻译成|译成|[英中]译[英中]|译文
- label: digest
  names: |
    summari[sz]e|executive summary|tl;dr|synopsis
    缩写成|概括|内容提要|梗概
  hints: |
    summary|key points|condense
    总结|摘要|要点|提炼
- label: quiz
  names: |
    quiz|quizzes|(multiple[- ]choice|exam|test|interview|survey) questions|questionnaire|worksheet
    [单多]选题|(选择|判断|练习|面试)题|试[题卷]|问卷
