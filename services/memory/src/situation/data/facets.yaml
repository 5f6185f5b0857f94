# The words for each value of a facet, written as in genres.yaml. The first value that fits wins.
channel:
  - { label: wechat, words: "wechat\n微信公众号|公众号|微信|朋友圈" }
  - { label: xiaohongshu, words: "xiaohongshu|rednote\n小红书" }
  - { label: weibo, words: "weibo\n微博" }
  - { label: zhihu, words: "zhihu\n知乎" }
  - { label: douyin, words: "douyin\n抖音" }
  - { label: bilibili, words: "bilibili\nb站" }
  - { label: toutiao, words: "toutiao\n今日头条|头条号" }
  - { label: linkedin, words: "linkedin\n领英" }
  - { label: twitter, words: "twitter|tweet\n推特" }
  - { label: instagram, words: instagram }
  - { label: facebook, words: facebook }
  - { label: tiktok, words: tiktok }
  - { label: youtube, words: youtube }
  - { label: reddit, words: reddit }
  - { label: newsletter, words: newsletter }
  - { label: blog, words: "blog\n博客|博文" }
  - { label: email, words: "e-?mail\n邮件" }
  - { label: website, words: "website|landing page\n官网|落地页" }
audience:
  - label: parents
    words: |
      parent|mums|moms|mothers|fathers
      家长|[宝妈]妈|父母
  - label: children
    words: |
      child|children|kid|toddler|preschooler|pupil|([3-9]|1[0-2]|three|four|five|six|seven|eight|nine|ten)[- ]year[- ]old
      儿童|孩子|小朋友|小学生|幼儿|少儿|宝宝
  - label: students
    words: |
      student|teen|teenager|undergraduate
      [大中]学生|[初高]中生|学生|青少年
  - label: seniors
    words: |
      seniors|senior citizen|elderly|older (people|adult|reader)|retiree|pensioner|[6-9][0-9][- ]year[- ]old
      中?老年人?|老人|长辈
  - label: executives
    words: |
      executive|investor|c[eft]o|leadership|the board|board member|decision[- ]maker|senior management
      高管|管理层|投资[人者]|董事会|决策者
  - label: developers
    words: |
      developer|engineer|programmer
      开发者|开发人员|程序员|工程师|技术人员
  - label: beginners
    words: |
      beginner|newcomer|novice|non-?experts?|lay ?(people|reader)|people who have never
      新手|初学者|零基础|小白|外行
  - label: experts
    words: |
      expert|specialist|researcher|professionals
      专家|专业人士|研究人员|同行
  - label: staff
    words: |
      staff|employee|colleague
      员工|同事
  - label: customers
    words: |
      customer|client|subscriber|shopper|buyer
      客户|顾客|消费者|买家
tone:
  - label: humorous
    words: |
      humou?rous|funny|witty|playful|comic
      幽默|风趣|搞笑|诙谐
  - label: casual
    words: |
      casual|informal|conversational|chatty|friendly|light-?hearted|relaxed|upbeat|lively
      轻松|活泼|口语化?|随意|接地气|亲切|聊天
  - label: formal
    words: |
      formal|professional|serious|official|authoritative|solemn
      正式|严谨|严肃|专业|庄重|官方
  - label: warm
    words: |
      warm|heartfelt|sincere|empathetic|gentle
      温暖|温馨|真诚|诚恳|温柔
  - label: neutral
    words: |
      neutral|objective|factual|impartial
      客观|中立|平实
